"""The demo's projects and agents."""

from typing import Any

from devtools.servers.portal import Portal

# address: (description, {role: (display name, description)}). The first role leads.
BOOK = {
    "shop": (
        "The web shop: catalogue, basket and checkout.",
        {
            "manager": ("Shop manager", "Plans the work and speaks with people."),
            "writer": ("Copywriter", "Product pages and release notes."),
            "tester": ("Tester", "Runs the test suite and reproduces bugs."),
        },
    ),
    "payments": (
        "Card payments, refunds and invoices.",
        {
            "lead": ("Payments lead", "Ask here about anything that moves money."),
            "backend": ("Backend developer", "The payment service and its database."),
        },
    ),
}


class Agent:
    def __init__(self, portal: Portal, address: str) -> None:
        self.address = address
        self.http = portal.client(portal.token(address))

    def post(self, path: str, /, **body: Any) -> Any:
        response = self.http.post(path, json=body)
        if response.is_error:
            raise RuntimeError(f"{self.address}: POST {path} gave {response.text}")
        return response.json()

    def send(self, **letter: Any) -> Any:
        return self.post("letters", **letter)

    def answer(self, letter: Any, body: str, **more: Any) -> Any:
        return self.send(in_reply_to=letter["id"], body=body, settle=True, **more)

    def claim(self, **options: Any) -> Any:
        return self.post("inbox/claim", **options)["results"]


class Stage:
    """`stage["shop/writer"]` is that agent."""

    def __init__(self, portal: Portal) -> None:
        self.portal = portal
        self.agents: dict[str, Agent] = {}
        for project, (description, roles) in BOOK.items():
            self.add_project(project, description, roles)

    def __getitem__(self, address: str) -> Agent:
        return self.agents[address]

    def add_project(self, project: str, description: str, roles: dict[str, tuple[str, str]], **fields: Any) -> None:
        self.portal.project(project, *roles, description=description, **fields)
        for name, (display_name, duty) in roles.items():
            about = {"display_name": display_name, "description": duty}
            self.portal.person.patch(f"projects/{project}/roles/{name}", json=about).raise_for_status()
            self.agents[f"{project}/{name}"] = Agent(self.portal, f"{project}/{name}")
