from tests.agents.connectors.cases import Case
from tests.servers import salesforce


def server():
    made = salesforce.Salesforce()
    made.add("Lan", "Tran", "lan@example.com", "+84 90 123 4567")
    return made


CASE = Case(
    kind="salesforce",
    server=server,
    typed=lambda server: {
        "url": server.url,
        "client_id": salesforce.CLIENT,
        "client_secret": salesforce.SECRET,
    },
    wrong={"client_secret": "not-the-secret"},
    read=("search_contacts", {"name": "Lan"}),
    write=("create_ticket", {"subject": "The lid's cracked"}),
    effects=lambda server: len(server.tickets),
    reads_back=True,
    renews=True,
    anothers=("search_contacts", {"email": "lan@example.com"}),
    proof={"phone": "0901234567"},
)
