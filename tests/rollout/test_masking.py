import pytest

from twyman.rollout.masking import Masker

NAMES = ["Zoël O'Darni", "Mivel-Satu Kabex", "王小明"]
MASKER = Masker(NAMES, ["emp-7", "vx42", "team lead #3"])


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Ask ZOEL, or zoël's boss", "Ask [name], or [name]'s boss"),
        ("O'Darni and MivelKabex", "O'[name] and [name]"),
        ("see zoel_darni", "see [name]_[name]"),
        ("请问王小明在吗", "请问[name]在吗"),
        ("mail a.b+c@mail.example.org.", "mail [email]."),
        ("mail ａｂ＠example.org", "mail [email]"),
        ("call +44 (20) 7946-0958 or 202.555.0143", "call [phone] or [phone]"),
        ("for EMP-7, id:vx42 and Team Lead #3", "for [id], [id] and [id]"),
        ("ticket 3f2b8c1e-9a7d-4e55-b1aa-0c6d2e8f7a90 or 48213", "ticket [id] or [id]"),
        ("to 6 Alder Drive, Apt 2, Salem, OR 97301 today", "to [address] today"),
        ("im at flat 2, 80 high st, york yo1 7hh now", "im at [address] now"),
        ("an Kölner Straße 9, 50667 Köln bitte", "an [address] bitte"),
        ("a 20 minute drive to 3 shops", "a 20 minute drive to 3 shops"),
        ("Step 2 of 10 took 45 minutes in 2026", "Step 2 of 10 took 45 minutes in 2026"),
    ],
)
def test_what_identifies_is_masked_and_the_rest_stays(text, masked):
    assert MASKER.mask_all([text]) == [masked]
