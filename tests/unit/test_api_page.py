import re

import pytest

import nigra
from nigra.estimators import load_model
from nigra.exceptions import InputError
from tests.helpers.project import ROOT


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::nigra.estimators.DisclosureWarning")
def test_api_page_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/api.md").read_text()):
        exec(example, namespace)
    assert set(namespace["subtyping"].labels_) == {"slow", "moderate", "fast"}
    assert namespace["clustering"].labels_.nunique() >= 2
    assert namespace["panel"].predict(namespace["lipids"]).notna().all(axis=None)
    assert namespace["regressor"].latents_.filter(like="latents").shape == (14, 3)


def test_version_heads_the_changelog():
    versions = re.findall(r"(?m)^## (.+)", (ROOT / "CHANGELOG.md").read_text())
    assert nigra.__version__ == versions[0]


def test_load_model_lists_valid_analyses(tmp_path):
    with pytest.raises(InputError, match="one of fusion, progression, datscan, lipids"):
        load_model(tmp_path, "snf")
