"""A form that a script posts goes through its usual view. The script gets the outcome in place of the redirect."""

from http import HTTPStatus

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from portal.admin import unsent
from portal.admin.headers import Handler

HEADER = "Portal-In-Place"


def outcome_for_scripts(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.method != "POST" or HEADER not in request.headers:
            return get_response(request)
        earlier = list(messages.get_messages(request))
        response = get_response(request)
        said = list(messages.get_messages(request))[len(earlier) :]
        for one in earlier:  # They are for a page that is yet to load, perhaps in another tab.
            messages.add_message(request, one.level, one.message)
        if not request.user.is_staff:
            return JsonResponse({"outcome": "logged_out"})
        if response.status_code == HTTPStatus.OK:
            return JsonResponse({"outcome": "asks"})  # The view has a question of its own, on a page.
        if "Location" not in response.headers:
            return response
        if not said:
            return JsonResponse({"outcome": "leads_on", "url": response.headers["Location"]})
        refused = any(one.level == messages.ERROR for one in said)
        if refused:
            unsent.take(request)  # What was typed is still in its form.
        return JsonResponse({"outcome": "refused" if refused else "taken", "said": " ".join(map(str, said))})

    return middleware
