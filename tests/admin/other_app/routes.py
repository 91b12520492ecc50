from django.urls import path

from portal.api.book.me import Me

urlpatterns = [path("notes/me", Me.as_view())]
