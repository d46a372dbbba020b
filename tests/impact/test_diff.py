"""What a review reads of the earlier tree."""

from m1nd_runtime.workspace import blobs


def test_earlier_content_that_is_too_large_is_never_read(repo, monkeypatch):
    repo.write({"big.py": f"def big(): ...\n{'#' * 5_000}\n", "small.py": "def small(): ...\n"}).commit()
    repo.write({"big.py": "", "small.py": ""})
    outputs, read_blob = [], blobs.read_blob

    def noted(*arguments):
        outputs.append(read_blob(*arguments))
        return outputs[-1]

    monkeypatch.setattr(blobs, "MAX_FILE_BYTES", 1_000)
    monkeypatch.setattr(blobs, "read_blob", noted)
    reply = repo.call("review_changes")
    assert [row["file_path"] for row in reply["changed_files"] if "not_analysed" in row.values()] == [
        "big.py"
    ]
    assert [b"def small" in b"".join(outputs), b"def big" in b"".join(outputs)] == [True, False]
