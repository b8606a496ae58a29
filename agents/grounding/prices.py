from agents.grounding.cases import Case, Finding


def stray_price(case: Case) -> Finding | None:
    return None
