from playwright.sync_api import expect

from knowledge.pipeline.source_jobs import MAX_AT_ONCE
from tests.journeys.pages import PHONE, accessibility_faults, visit_as
from tests.knowledge.workers import table

LANTERNS = (
    "Lantern workshop price list\n\n"
    "Code,Name,Price,Cost,Stock,Remark\n"
    "LN-1,Silk lotus lantern,1.250,secret cost,4,dusty\n"
    "LN-2,Bamboo star lantern,Liên hệ,3,9,dusty\n"
    "LN-3,Paper carp lantern,2.500,4,2,dusty\n"
    "LN-4,Glass temple lantern,3.100,5,1,dusty\n"
)
PATIENT = {"timeout": 60_000}


def choose(page, name, text):
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    )


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible(**PATIENT)
    assert accessibility_faults(page) == []


def test_a_merchant_corrects_publishes_updates_and_restores_a_price_list(browser, stack):
    with visit_as(browser, stack, "merchant") as page:
        page.on("dialog", lambda dialog: dialog.accept())
        sees(page, "Upload a catalogue, FAQ or policy")
        choose(page, "lanterns.csv", LANTERNS)
        sees(page, "How are your numbers written?")
        expect(page.get_by_label("Cost", exact=True)).to_have_value("hidden")
        page.get_by_label("Prices are written").select_option(",")
        page.get_by_label("Remark").select_option("hidden")
        button(page, "Apply").click()
        sees(page, "Price 1.250 ₫")
        button(page, "Publish").click()
        sees(page, "Published.")

        page.get_by_role("link", name="Silk lotus lantern").click()
        sees(page, "What an agent sees")
        expect(page.get_by_text("secret cost").or_(page.get_by_text("dusty"))).to_have_count(0)
        page.get_by_label("New count of Silk lotus lantern").fill("2")
        button(page, "Set").click()
        sees(page, "Counted.")
        cited = page.url

        page.goto("/shops/demo/knowledge/")
        choose(page, "lanterns (1).csv", LANTERNS.replace("1.250", "1.400").replace("LN-4,Glass", "LN-5,Tin"))
        sees(page, "1 added, 1 changed, 1 removed")
        button(page, "There are 4 now").click()
        sees(page, "Restocked.")
        page.get_by_role("link", name="1 removed").click()
        expect(page.locator("#changes li")).to_have_count(1)
        button(page, "Publish").click()
        sees(page, "Version 2")
        source = page.url
        page.goto(cited)
        sees(page, "This record has since changed.")

        page.goto(f"{source}versions/")
        button(page, "Restore").click()
        sees(page, "Version 1 is restored.")
        button(page, "Remove").click()
        sees(page, "lanterns.csv is removed.")


def test_a_large_source_is_published_and_removed_by_a_worker(browser, stack):
    with visit_as(browser, stack, "merchant") as page:
        page.on("dialog", lambda dialog: dialog.accept())
        choose(page, "teas.csv", table(MAX_AT_ONCE + 1))
        button(page, "Publish").click(**PATIENT)
        sees(page, "Published. Agents answer from 1,001 records")
        page.get_by_role("link", name="Versions").click()
        sees(page, "The latest 10 versions are kept")
        button(page, "Remove").click()
        sees(page, "teas.csv is removed.")


def test_a_merchant_answers_a_failed_search_on_a_phone_in_the_dark(browser, stack):
    with visit_as(browser, stack, "merchant", color_scheme="dark", **PHONE) as page:
        choose(page, "menu.csv", "%PDF-1.7")
        sees(page, "is a PDF, not a spreadsheet")
        choose(page, "crickets.csv", "Question,Answer\nDo you sell crickets?,Not in winter.\n")
        sees(page, "What agents will see")
        button(page, "Discard").click()

        page.get_by_role("link", name="Try a search").click()
        page.get_by_label("Ask as a customer would").fill("zorbing giraffes")
        sees(page, "Nothing fits")
        page.locator("#results").get_by_role("link", name="Write an answer").click()
        page.get_by_label("Answer").fill("The tall animals roll about on Sundays.")
        sees(page, "no upload can change it")
        button(page, "Save").click()
        sees(page, "Saved.")

        expect(page.get_by_text("Learning what your records mean")).to_be_hidden(timeout=300_000)
        page.goto("/shops/demo/knowledge/search/?q=zorbing+giraffes")
        sees(page, "An agent would answer from")
        expect(page.locator(".hit").first).to_contain_text("Meaning")


def test_the_command_returns_once_a_worker_has_embedded_the_file(stack, tmp_path):
    file = tmp_path / "faq.csv"
    file.write_text(
        "id,Question,Answer\n"
        "dogs,Can I bring my dog?,Pets are welcome indoors.\n"
        "tax,Do prices include tax?,All include VAT.\n"
    )
    stack.run("knowledge", "import", file, "--shop", "kennel", "--create-shop", "--wait")
    found = stack.run("knowledge", "search", "--shop", "kennel", "puppy allowed")
    assert '"ranked": ["dogs", "tax"]' in found.stdout


def test_the_command_draws_no_progress_bar_into_a_pipe(stack, tmp_path):
    file = tmp_path / "faq.csv"
    file.write_text("id,Question,Answer\ncats,Can I bring my cat?,Only in a basket.\n")
    done = stack.run("knowledge", "import", file, "--shop", "cattery", "--create-shop", "--wait")
    assert "Published version 1" in done.stdout
    assert "Embedding" not in done.stderr
