"""The papi_* tools."""

import csv
import re
from xml.etree import ElementTree

import pytest

import reference
from conftest import BUILD, run


def tool(command, **options):
    name, *arguments = command.split()
    return run(BUILD / "bin" / name, *arguments, **options)


@pytest.mark.parametrize("command, expected", [
    ("papi_avail", r"PAPI_TOT_INS 0x80000032  Yes   No   .*\n(.*\n)+Of 108 possible events"),
    ("papi_avail -c --cnd --mem", r"PAPI_LST_INS 0x8000003c  Yes  (.*\n)+Of 7 available"),
    ("papi_avail -e PAPI_CA_SNP", r"Notes: +\|.*Fix: (.*\n)+.*is NOT available"),
    ("papi_avail -d", r"DERIVED_ADD\|\n \|\|\n Native Code\[0\]: 0x4\w+ \|exact:::loads\|"),
    ("papi_native_avail -c -i x87 -x operations", r"x87-instructions +\|\n(.*\n)+.*reported: 1\n"),
    ("papi_command_line PAPI_DP_OPS wrong", r"Failed adding: wrong(.*\n)+.*OPS : \t2000000\n"),
    ("papi_command_line -x PAPI_DP_OPS", "0x1e8480"),
    ("papi_component_avail -d", r"Active components:\nName:   perf_event"),
    ("papi_event_chooser PRESET PAPI_BR_UCN", r"\(Note\)\nPAPI_BR_CN "),
    ("papi_cost -t 100 -p -s -d -b 4", r"PAPI_read \(2 counters\) over 100 iterations\nmin cycles"),
    ("papi_multiplex_cost -m 2 -x 3 -t 10", r"reset\n +2( +[\d.]+){4}\n +3( +[\d.]+){4}\n$"),
    ("papi_clockres", r"PAPI_get_virt_usec : +[\d.]+ +[\d.]+"),
    ("papi_error_codes", r"Error code  -28: \w"),
    ("papi_hardware_avail", r"Sockets +: [1-9]"),
    ("papi_mem_info", r"L1 Data Cache:\n  Total size: +[1-9]\d* KB"),
    ("papi_version", r"^PAPI Version: 7\.2\.0\.0\n$"),
])
def test_output(command, expected):
    assert re.search(expected, tool(command).stdout)


@pytest.mark.parametrize("command, named", [
    ("papi_avail --wrong", "'--wrong'"), ("papi_avail -e", "-e needs"),
    ("papi_avail -e PAPI_TOT_INZ", "try PAPI_TOT_INS"), ("papi_cost -t 0", "-t needs"),
    ("papi_command_line PAPI_CA_SNP", "Fix: "), ("papi_event_chooser", "NATIVE or PRESET")])
def test_a_mistake_is_named(command, named):
    assert named in tool(command, status=1).stderr


def test_the_csv_and_the_xml_parse_and_agree():
    rows = list(csv.reader(tool("papi_decode -a").stdout.splitlines()[2:]))
    tree = ElementTree.fromstring(tool("papi_xml_event_info -p").stdout)
    assert len(rows) > 20
    assert [(row[0], row[4]) for row in rows] == [
        (event.get("name"), event.get("desc")) for event in tree.iter("event")]


def test_the_machine_is_described_as_papi_does(debian):
    def fields(output):
        return re.findall(r"\n(?:Vendor|Model|CPUID|Total|SMT|Cores|Sockets|Running).*", output)

    libraries = reference.library_folder(debian)
    theirs = run(debian / "bin/papi_avail", LD_LIBRARY_PATH=libraries).stdout
    assert fields(tool("papi_avail").stdout) == fields(theirs) != []
