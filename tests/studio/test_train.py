import asyncio
import io
import json
import random
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from hornbook.studio.train import plan


def upload(page, name, content):
    page.locator("input[multiple]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def test_previews_that_wait_their_turn_leave_the_threads_to_other_pages(monkeypatch):
    is_released = threading.Event()
    monkeypatch.setattr(plan, "_previews", asyncio.Semaphore(2))
    monkeypatch.setattr(plan, "_answer_to", lambda *arguments: is_released.wait(10) and None)

    async def crowd():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(3))
        previews = asyncio.gather(*(plan.Plan("a.csv", None).preview(threading.Event()) for _ in range(9)))
        await asyncio.sleep(0)
        await asyncio.wait_for(asyncio.to_thread(is_released.set), 5)
        return await previews

    with ThreadPoolExecutor(1) as thread:  # Playwright may have an event loop on this one
        assert thread.submit(asyncio.run, crowd()).result() == [None] * 9


def test_a_zipped_table_is_shown_and_trained_on_in_a_job_that_outlives_its_tab(page, studio):
    rng = random.Random(0)
    rows = [f"{rng.random() + at % 2:.3f},{rng.random():.3f},{'猫狗'[at % 2]}\n" for at in range(60)]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("rows.csv", "".join(["weight,<b>age</b>,pet\n", *rows, "1,1,\n"]))
    page.goto("/train")
    upload(page, "宠物.zip", b"not a zip")
    expect(page.get_by_role("alert")).to_contain_text("宠物.zip is damaged")
    upload(page, "宠物.zip", archive.getvalue())

    shown = page.frame_locator("iframe").locator("body")
    expect(shown).to_contain_text("Rows with no target")
    page.get_by_label("Column to predict").click()
    page.get_by_role("option", name="pet").click()
    expect(shown.get_by_text("The split")).to_be_visible()
    expect(shown).to_contain_text("48 for training, and 12 for validation")
    expect(shown).to_contain_text("<b>age</b>")
    expect(shown).to_contain_text("Skipped 1 (no pet)")
    command = "hornbook train logistic 'uploads/宠物' --time 1m --out 'runs/logistic-宠物' --set target=pet"
    expect(page.locator(".equivalents")).to_contain_text(command)
    for system, start in (("auto · classify", "hornbook auto 'uploads/宠物' --task classify"), ("logistic", command)):
        page.get_by_label("System").click()
        page.get_by_role("option", name=system).click()
        expect(page.locator(".equivalents")).to_contain_text(start)
    page.get_by_role("button", name="Start training").click()
    page.wait_for_url("**/train/jobs/*")

    page.goto("/train")
    page.get_by_role("link", name="logistic on 宠物").click()
    expect(page.get_by_role("link", name="Try this model")).to_have_attribute(
        "href", "/runs/runs/logistic-%E5%AE%A0%E7%89%A9"
    )
    expect(shown).to_contain_text("Result")
    assert json.loads((studio.folder / "runs/logistic-宠物/run.json").read_bytes())["metrics"]["accuracy"] > 0.9


def test_data_outside_the_working_folder_is_refused(page):
    page.goto("/train/new?data=../other")
    expect(page.get_by_role("alert")).to_contain_text("outside the working folder")
