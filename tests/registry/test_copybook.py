import pytest

from tests.support.schemas import COBOL, parsed, refusal, types


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("PICTURE IS X(4)", "string"),
        ("PIC XX99BA", "string"),
        ("PIC 99/99/9999", "string"),
        ("PIC 99.99.9999", "string"),
        ("PIC X(4) COMP", "binary"),
        ("PIC 9(9)", "integer"),
        ("PIC 9(3)V", "integer"),
        ("PIC 9(10)", "long"),
        ("PIC 9(19)", "decimal(19,0)"),
        ("PIC S9(9) BINARY", "integer"),
        ("PIC 9(9) USAGE IS COMP-5", "long"),
        ("COMPUTATIONAL PIC 9(18)", "decimal(20,0)"),
        ("PIC 9(9) PACKED-DECIMAL", "integer"),
        ("PIC SV9(5)", "decimal(5,5)"),
        ("PIC 9(5)PPP", "decimal(8,0)"),
        ("PIC VPP9(5)", "decimal(7,7)"),
        ("PIC Z(4)9.99-", "decimal(7,2)"),
        ("PIC ZZZ,ZZ9", "integer"),
        ("PIC $**,**9.99BCR", "decimal(7,2)"),
        ("PIC $$,$$9.99", "decimal(6,2)"),
        ("PIC $,$$$,$$9.99", "decimal(8,2)"),
        ("PIC -(10)9", "long"),
        ("PIC +++.++", "decimal(4,2)"),
        ("PIC 9(3).999", "decimal(6,3)"),
        ("PIC ZZ9,99", "decimal(5,2)"),
        ("PIC Z.ZZ9,999", "decimal(7,3)"),
        ("PIC Z.ZZZ.ZZ9", "integer"),
        ("PIC +9.9(4)E+99", "double"),
        ("COMP-1", "float"),
        ("USAGE COMP-2", "double"),
        ("PIC S9 SIGN IS TRAILING SEPARATE CHARACTER", "integer"),
        ("PIC 9V9, VALUE IS -1.5; BLANK WHEN ZERO SYNC", "decimal(2,1)"),
        ("PIC X JUST RIGHT VALUE ALL X'FF'", "string"),
        ("PIC X(20) VALUE 'it''s *> 05 B. \"so' *> it's a remark\n", "string"),
    ],
)
def test_pictures_and_usages(clauses, expected):
    assert types(COBOL, f"01 R.\n  05 COMPANY-ID {clauses}.") == {"COMPANY_ID": expected}


def test_lengths_and_occurrences_are_metadata():
    schema = parsed(
        COBOL,
        """01 R. 05 N PIC 9. 05 WIDE PIC N(3).
             05 A OCCURS 3 INDEXED BY I, J PIC XX(3).
             05 B PIC 9 OCCURS 2 TO 4 TIMES DEPENDING N OF R ASCENDING KEY IS B.
             05 C PIC 9 OCCURS 1 TO UNBOUNDED DEPENDING ON N.""",
    )
    assert {field.name: field.metadata for field in schema.fields if field.metadata} == {
        "WIDE": {"maxLength": 6},
        "A": {"maxLength": 4, "minElements": 0, "maxElements": 3},
        "B": {"minElements": 2, "maxElements": 4},
        "C": {"minElements": 1},
    }


@pytest.mark.parametrize(
    ("copybook", "names"),
    [
        ("01 R. 05 A PIC X. 05 B REDEFINES A. 10 C PIC 9.", "A B B.C"),
        ("01 R. 05 FILLER PIC X. 05 PIC X. 05 G. 10 FILLER PIC X. 05 A PIC X.", "A"),
        ("01 R. 05 FILLER. 10 A PIC X. 05. 10 B PIC X.", "FILLER_1 FILLER_1.A FILLER_2 FILLER_2.B"),
        ("01 A. 05 X PIC X. 01 B REDEFINES A. 05 X PIC 9.", "A A.X B B.X"),
        ("01 A PIC X.", "A"),
        ("01 A OCCURS 2. 05 B PIC X.", "A A._element A._element.B"),
        ("05 G REDEFINES ELSEWHERE. 10 A PIC X.", "G G.A"),
        ("01 R. 05 G. 10 A PIC X. 07 B PIC X. 77 C PIC 9.", "R R.G R.G.A R.G.B C"),
        (
            "01 RECORD. 05 VALUE PIC X. 05 DATE PIC X. 05 SIGN PIC X. 05 DISPLAY PIC X.",
            "VALUE DATE SIGN DISPLAY",
        ),
        ("01 :TAG:-R. 05 :TAG:-1ST PIC X.", "TAG_1ST"),
        ("78 MOST VALUE 3. 01 R. 05 A PIC 9. 88 OK VALUES ARE 1, 3 THRU 5 WHEN SET TO FALSE IS 0.", "A"),
    ],
)
def test_structure(copybook, names):
    assert list(types(COBOL, copybook)) == names.split()


def test_a_group_passes_its_usage_down():
    found = types(COBOL, "01 R. 05 G COMP. 10 H. 15 A PIC 9(9). 05 F COMP-2. 10 B.")
    assert (found["G.H.A"], found["F.B"]) == ("long", "double")


LAYOUTS = {
    "free": "01 R.\n 05 A.\n* note\n        10 B PIC 9(5)V99.",
    "entries in column 7": "      01 R.\n      05 A.\n      10 B PIC 9(5)V99.",
    "lower case": "01 r.\n  05 a.\n    10 b pic 9(5)v99.",
    "tabs": "\t01\tR.\n\t  * note\n\t\t05 A.\n" + "\t" * 10 + "10 B PIC 9(5)V99.",
    "a clause across column 72": "       01 R. 05 A.\n" + "10 B PIC 9(5)V9".rjust(72) + "9\n       COMP-3.",
    "sequence numbers and long lines": "000100 01 R. 05 A.\n000200" + " " * 60 + "10 B PIC 9(5)V99.",
    "change marks": "       01 R.\nCR1042 05 A.\n      / page\nFIX    10 B PIC 9(5)V99.",
    "identification area": "       01 R. 05 A.".ljust(72)
    + "00000010\n"
    + "10 B PIC 9(5)V99.".rjust(72)
    + "00000020",
    "debugging line": "       01 R. 05 A.\n      D 10 T PIC X.\n       10 B PIC 9(5)V99.",
    "directives": "       >>SOURCE FORMAT FREE\n01 R. 05 A.\n  EJECT\n10 B PIC 9(5)V99.\n\x1a",
    "continued picture": "       01 R. 05 A. 10 B PIC 9(5).\n      * note\n      -    99.",
    "split doubled quote": "       01 R. 05 PIC X(4) VALUE 'IT'\n      - ''S'. 05 A. 10 B PIC 9(5)V99.",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    assert types(COBOL, LAYOUTS[layout]) == {"A": "struct", "A.B": "decimal(7,2)"}


def test_a_star_in_column_1_that_may_or_may_not_hide_a_field_is_refused():
    copybook = "       01 R.\n*      05 OLD PIC X.\n       05 A PIC X."
    assert refusal(COBOL, copybook).startswith("Line 2: columns 1 to 6 could be")
    assert list(types(COBOL, copybook.replace("* ", "*>"))) == ["A"]


@pytest.mark.parametrize(
    "lay_out",
    [str, lambda line: f"       {line}", lambda line: f"000100 {line}".ljust(72) + "PAYMENT1"],
    ids=["free", "indented", "fixed"],
)
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("05 B PIC X(0).", "'X(0)' is not a valid PIC"),
        ("05 B PIC 9V9V9.", "not a valid PIC"),
        ("05 B PIC 9P9.", "not a valid PIC"),
        ("05 B PIC SX.", "not a valid PIC"),
        ("05 B PIC 9(39).", "1 to 38 digits"),
        ("05 B PIC 9(999999999).", "more than the 38 digits"),
        ("05 B PIC X COMP-3.", "needs a numeric picture"),
        ("05 B PIC X", "the entry for B does not end with a period"),
        ("05 B PIC 9 VALUE 0", "does not end with a period"),
        ("88 B VALUE 1", "do not end with a period"),
        ("05 B PIC X PIC 9.", "more than one PICTURE"),
        ("05 B PIC 9 COMP-33.", "'COMP-33' is not a clause"),
        ("05 COMP PIC X.", "put a name or FILLER before it"),
        ("05 B.", "needs a PIC"),
        ("05 B USAGE POINTER.", "no Spark type"),
        ("05 B PIC X VALUE 'OPEN.", "neither closed nor continued"),
        ("05 B PIC X OCCURS 3 TO 2.", "maximum of 2"),
        ("05 B PIC X OCCURS 3 DEPENDING ON N.", "N, which is not defined"),
        ("05 B REDEFINES Z PIC X.", "no earlier item"),
        ("05 a PIC X.", "already a field named 'A'"),
        ("10 B PIC X.", "under A, which has a PIC"),
        ("50 B PIC X.", "not a level number"),
        ("66 B RENAMES A.", "level 66"),
        ("COPY ADDRESS.", "COPY needs another file"),
    ],
)
def test_mistakes_are_named_with_their_line(lay_out, line, message):
    found = refusal(COBOL, "\n".join(map(lay_out, ["01 R.", "05 A PIC X.", line, "05 Z PIC X."])))
    assert found.startswith("Line 3: ")
    assert message in found


@pytest.mark.parametrize(
    ("copybook", "message"),
    [
        ("      * only a note", "describes no data"),
        ("01 R. 05 FILLER PIC X.", "nothing but FILLER"),
        ("01 R. 05 A PIC 9(5)V9", "does not end with a period"),
        ("       IDENTIFICATION DIVISION.", "belongs to a program"),
        ("\t01 R. 05 A PIC X.\n" + "\t" * 9 + "05 B PIC X COMP-33.", "Line 2: 'COMP-33'"),
        ("      - 'A'.", "nothing for this line to continue"),
        (f"01 {'A' * 256} PIC X.", "over 255 characters"),
    ],
)
def test_files_that_hold_no_whole_record_are_refused(copybook, message):
    assert message in refusal(COBOL, copybook)
