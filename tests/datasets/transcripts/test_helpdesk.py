import pytest

from m3hg.datasets import from_turns, read

ROWS = "A7,Mira,It cracked.\nA7,Kit,Oh no.\nB2,Ana,Late again.\nB2,Kit,Sorry.\n"


def tickets(conversations):
    return {c.id: [u.speaker for u in c.utterances] for c in conversations}


@pytest.mark.parametrize(
    "heading", ["case_number", "Ticket #", "Incident Ref", "ParentId", "RMA No."]
)
def test_a_tickets_number_divides_the_table(write, heading):
    path = write("a.csv", f"{heading},author,comment\n{ROWS}")
    assert tickets(read(path)) == {"A7": ["Mira", "Kit"], "B2": ["Ana", "Kit"]}
    assert list(tickets(read(path, columns={"conversation": ""}))) == ["a"]


@pytest.mark.parametrize("heading", ["agent_id", "product"])
def test_other_columns_do_not(write, heading):
    assert len(read(write("a.csv", f"{heading},author,comment\n{ROWS}"))) == 1


@pytest.mark.parametrize(
    "chat",
    [
        "Customer: It cracked.\nAgent: Oh no.",
        "Customer: It cracked. Agent: Oh no.",
        "Customer: It cracked.<br>Agent: Oh no.",
        "(10:02:00 AM) *** Agent joined the chat ***\n"
        "(10:02:01 AM) Customer: It cracked.\r\n(10:02:09 AM) Agent: Oh no.",
    ],
)
def test_a_whole_chat_in_a_cell(said, chat):
    rows = [{"id": n, "name": "Mira", "transcript": chat} for n in (71, 72)]
    first, second, empty = from_turns(
        [*rows, rows[0] | {"id": 73, "transcript": ""}], keep_going=True
    )
    assert (first.id, second.id, bool(empty.problem)) == (71, 72, True)
    assert said([first]) == [("Customer", "It cracked."), ("Agent", "Oh no.")]
    assert first.utterances[1].extra["name"] == "Mira"


def test_a_message_with_a_colon_or_two_is_one_turn(said):
    turns = [("Mira", "Hello,\nOrder: 12\nFault: a crack"), ("Kit", "Sorry.\nRefund: yes")]
    assert said(from_turns(turns)) == turns


def test_ids_that_may_be_tickets_are_pointed_out(write, notices):
    table = "order_id,author,body\n1,Mira,a\n2,Ana,b\n1,Kit,c\n2,Kit,d\n"
    assert len(read(write("a.csv", table), monitor=notices)) == 1
    assert "conversation=order_id" in notices.text
