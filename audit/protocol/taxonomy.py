"""The least risk that the format's taxonomy allows for each action type. Others may be low."""

RISKS = ("low", "medium", "high", "critical")
TYPES = {
    "medium": """
        communication.calendar.create communication.calendar.modify communication.email.draft data.api.write
        document.file.modify document.presentation.modify_slide document.spreadsheet.modify_cell
        document.spreadsheet.modify_structure filesystem.file.modify filesystem.file.move
        network.egress.observed system.application.control system.browser.form_submit unknown
    """,
    "high": """
        agent.key.rotate communication.calendar.delete communication.email.delete communication.email.send
        communication.message.send data.api.delete data.database.modify document.file.delete
        document.file.share document.spreadsheet.modify_formula filesystem.directory.delete
        filesystem.file.delete financial.booking.cancel financial.booking.create
        financial.subscription.cancel system.browser.authenticate system.code.execute system.command.execute
        system.pty.close system.settings.modify
    """,
    "critical": """
        financial.payment.authorize financial.payment.initiate financial.subscription.create system.pty.open
    """,
}
LOWERED = {
    (action, lower)
    for risk, actions in TYPES.items()
    for action in actions.split()
    for lower in RISKS[: RISKS.index(risk)]
}
