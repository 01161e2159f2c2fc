import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.judging import changed
from tests.support.random_nets import FAULTY_PROGRAMS, random_net
from yett_models.errors import ModelError
from yett_models.neural.instructions import OPERANDS, assemble, disassemble


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("inf r1, r2, r15", 0b0000_0001_0010_1111_0000_0000),
        ("infsp r1, r2, r3, r4", 0b0001_0001_0010_0011_0100_0000),
        ("csps r1, r2, r3", 0b0010_0001_0010_0011_0000_0000),
        ("sort r1, r2, r3", 0b0011_0001_0010_0011_0000_0000),
        ("acum r1, r2, r3", 0b0100_0001_0010_0011_0000_0000),
        ("genmasks r1, r2", 0b0101_0001_0010_0000_0000_0000),
        ("findneuron r1, r2, r3", 0b0110_0001_0010_0011_0000_0000),
        ("findrf r1, r2", 0b0111_0001_0010_0000_0000_0000),
        ("cls r1, r2, r3", 0b1000_0001_0010_0011_0000_0000),
    ],
)
def test_instructions_are_coded_as_in_ptolemys_table(line, word):
    assert assemble(line).tolist() == [word]


def test_labels_comments_case_and_blank_lines():
    text = "; twice\n\nMOV R3, 2\ntop:\n  dec r3 ; count\n  jne r3 r0 top\nend: argmax r0\n"
    assert disassemble(assemble(text)) == ["mov r3, 2", "dec r3", "jne r3, r0, 1", "argmax r0"]


@given(opcode=st.sampled_from(list(OPERANDS)), data=st.data())
def test_every_instruction_reads_back(opcode, data):
    fields = OPERANDS[opcode].fields
    operands = [f.prefix + str(data.draw(st.integers(0, 2**f.bits - 1))) for f in fields]
    line = f"{opcode.name.lower()} {', '.join(operands)}"
    assert disassemble(assemble(line)) == [line]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dec r0\nnop r1, r2", "line 2 of the program: there is no instruction 'nop'"),
        ("inf r1, r2", "inf takes 3 operands, not 2"),
        ("dec r16", "'r16' must be r0 to r15"),
        ("mov r1, 65536", "'65536' must be 0 to 65535"),
        ("mov r1, r2", "'r2' must be 0 to 65535"),
        ("jne r1, r2, nowhere", "'nowhere' must be 0 to 4095 or a label"),
        ("a: dec r0\na: dec r0", "repeats the label 'a'"),
        ("; nothing", "1 to 4,096 instructions, not 0"),
        ("mov r1, 11\nargmax r1", "argmax reads what nothing wrote, at 11"),
        ("mov r1, 11\ninf r0 r0 r1\nmov r2 1\ninf r1 r2 r1\nargmax r1", "over its own inputs"),
    ],
)
def test_a_wrong_program_is_refused_with_the_cause(text, cause):
    with pytest.raises(ModelError, match=cause):
        random_net(0).parameters.with_program(text)


@pytest.mark.parametrize(("fault", "program"), FAULTY_PROGRAMS)
def test_no_model_holds_a_program_that_would_stop_with_an_error(fault, program):
    with pytest.raises(ModelError, match=f"stops at instruction .* with error {fault.value} "):
        changed(random_net(0), program=program)
