from mo import pipeline
from tools import supported_ops


def test_the_page_is_current():
    current = supported_ops.PAGE.read_text("utf-8") == supported_ops.page(pipeline.new_registry())
    assert current, "Run: python tools/supported_ops.py"
