import json

from tests.commands import run


def test_each_line_gets_one_reply_whatever_goes_wrong(gcc_tern):
    lines = [
        "\ufeffquery latency tern1_load 'tern1_alu' --assume '!tern_word_load_p'\r",
        "",
        "query latency 'unclosed",
        "query latency --help",
        "query latency nothing_like_it",
        "query",
        "batch",
        "sql --file -",
        'sql "SELECT :n + 1 AS n" --param n=2 --format csv',
    ]
    result = run(gcc_tern.path, "batch", stdin="\n".join(lines))
    first, *errors, last = map(json.loads, result.stdout.splitlines())
    assert [(row["latency"], row["via"]) for row in first["rows"]] == [(3, "default")]
    assert [list(reply) for reply in errors] == [["error"]] * 7
    assert last == {"rows": [{"n": 3}]}
    assert result.returncode == 0


def test_batch_gives_the_rows_of_the_json_format(gcc_tern):
    line = "query latency insn:* --cpu tern2"
    alone = json.loads(run(gcc_tern.path, *line.split(), "--format", "json").stdout)
    assert json.loads(run(gcc_tern.path, "batch", stdin=line).stdout) == {"rows": alone}


def test_lines_of_one_shape_keep_their_own_words(gcc_tern):
    lines = [
        f"query latency {term} --cpu {cpu}" for term, cpu in [("mul", "tern1"), ("div", "tern2")]
    ]
    lines += [f"simulate alu --cpu tern1 --repeat {times}" for times in (1, 2)]
    replies = map(
        json.loads, run(gcc_tern.path, "batch", stdin="\n".join(lines)).stdout.splitlines()
    )
    first, second, once, twice = (reply["rows"] for reply in replies)
    assert (first[0]["class"], second[0]["class"]) == ("tern1_mul", "tern2_div")
    assert (len(once), len(twice)) == (1, 2)
