import yaml

from nigra.tables.settings import TableSettings


def test_format_yaml_restricts_missing_code_to_its_column():
    text = TableSettings(missing_codes=[999]).format_yaml("missing_codes", {"hy": [9]})
    settings = TableSettings(missing_codes=[999], **yaml.safe_load(text)["data"])
    assert [sorted(settings.get_codes(name)) for name in ["hy", "ess"]] == [[9, 999], [999]]
