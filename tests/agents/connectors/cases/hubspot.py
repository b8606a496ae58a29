from tests.agents.connectors.cases import Case
from tests.servers import hubspot


def server():
    made = hubspot.HubSpot()
    made.add("Lan", "Tran", "lan@example.com", "+84 90 123 4567")
    return made


CASE = Case(
    kind="hubspot",
    server=server,
    typed=lambda server: {
        "url": server.url,
        "key": hubspot.REFRESH,
        "client_id": hubspot.CLIENT,
        "client_secret": hubspot.SECRET,
    },
    wrong={"client_secret": "not-the-secret"},
    read=("search_contacts", {"name": "Lan"}),
    write=("create_ticket", {"subject": "The lid is cracked"}),
    effects=lambda server: len(server.tickets),
    reads_back=False,  # Not until its search has caught up.
    renews=True,
    anothers=("search_contacts", {"email": "lan@example.com"}),
    proof={"phone": "0901234567"},
)
