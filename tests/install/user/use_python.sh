#!/usr/bin/env bash
# Uses the command, the module and the pytest plugin that are on the paths.
set -euxo pipefail

seq 100000 > numbers
tallis stat -x, -o counts -e instructions,READ_BYTES -- gzip --keep --force numbers
grep -E '^[1-9][0-9]{6,},,instructions,' counts
grep -E "^$(wc -c < numbers),bytes,READ_BYTES," counts

cat > test_installed.py << 'END'
import subprocess, numpy, pytest, tallis

def test_numpy_and_a_child():
    ones = numpy.ones(5000)
    with tallis.Counters("PAPI_DP_OPS") as counters:
        ones + ones
    assert counters["PAPI_DP_OPS"] == 5000
    with tallis.Counters("instructions") as counters:
        subprocess.run(["gzip", "--force", "numbers"], check=True)
    assert counters["instructions"] > 5_000_000

@pytest.mark.xfail(strict=True)
@pytest.mark.tallis_budget(instructions=10)
def test_over_budget():
    pass
END
python3 -m pytest -q --strict-markers test_installed.py
