import os

import hornbook


def finding(name):
    return next(found for found in hornbook.doctor()["findings"] if found["name"] == name)


def test_a_cache_that_cannot_be_written_has_a_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("HORNBOOK_CACHE", str(tmp_path))
    assert finding("cache")["remedy"] is None
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert "HORNBOOK_CACHE" in finding("cache")["remedy"]
