"""What a notebook shows."""

import pickle
from html.parser import HTMLParser

import horolog

PULSE = 'var beats: Int = 0 // "></iframe><script>alert(1)</script>\nmain loop beats := beats + 1 after 1'


def elements(markup):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(markup)
    return found


def test_a_result_shows_its_page_in_a_sandbox():
    model = horolog.load(text=PULSE)
    counterexample = horolog.load("examples/fischer.hl", params={"Wait": 2}).explore().counterexample
    report, batch = model.run(5), model.batch(5, runs=3)
    for shown, page in ((report, report.html()), (batch, batch.html()), (counterexample, counterexample.report.html())):
        ((tag, attributes),) = elements(shown._repr_html_())
        assert (tag, attributes["sandbox"], attributes["srcdoc"]) == ("iframe", "allow-scripts allow-downloads", page)
        assert pickle.loads(pickle.dumps(shown))._repr_html_() is None


def test_a_page_is_the_commands_and_writes_no_file(command, tmp_path):
    command("run", "examples/fischer.hl", "--until", 9, "--seed", 2, "--trace", tmp_path / "page.html")
    report = horolog.load("examples/fischer.hl").run(9, seed=2, trace=tmp_path / "trace.csv")
    (tmp_path / "trace.csv").unlink()
    assert report.html() == (tmp_path / "page.html").read_text(encoding="utf-8")
    assert not (tmp_path / "trace.csv").exists()


def test_a_long_run_shows_its_text_and_has_a_page_on_request():
    report = horolog.load(text="var n: Int = 0\nmain while n < 12000 do n := n + 1 after 1").run()
    assert report._repr_html_() is None
    whole, part = report.html(), report.html(start=11990)
    assert '"end":"quiescent"' in whole
    assert len(part) < len(whole)
