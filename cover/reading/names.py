"""Words that may name what the records are about without narrowing a rule. One that is not here is doubted."""

from collections.abc import Iterator
from functools import cache

from jevctl.cover.reading.grammar import phrases
from jevctl.cover.reading.words import Word, senses, words_of

# Whoever a policy is written for, as against a rank or class of them, such as interns.
ACTORS = senses("""
    employee, staff, worker, member, guest, visitor, driver, passenger, traveller, traveler, patient, tenant, student,
    buyer, seller, merchant, vendor, supplier, shopper, borrower, lender, landlord, employer, insurer, issuer, carrier,
    cardholder, holder, owner, candidate, participant, player, author, developer, engineer, sender, recipient, caller,
    subscriber, team, support, anyone, anybody, everyone, someone, controller, trader, servicer, importer, distributor,
    regulator
""")
SUBCLASSES = senses("""
    intern, trainee, apprentice, contractor, child, children, teenager, junior, senior, tourist, foreigner, veteran,
    newcomer, beginner, retiree
""")
RANKS = senses("manager, supervisor, director, executive, officer, admin, administrator, moderator")
# What records are made of.
MATTERS = senses("""
    account, application, transaction, transfer, payment, order, booking, reservation, request, notice, disclosure,
    statement, copy, record, contract, agreement, ticket, message, job, task, system, service, action, information,
    measure, certificate, change
""")
HEADINGS = senses("requirement, obligation, procedure, rule, policy, note")
# They say that a thing is there, or how much of it, and name no act.
STATIVE = senses("""
    have, weigh, last, cost, measure, contain, include, hold, carry, use, take, cover, run, stay, remain, go, fall,
    drop, rise, reach, span, seat, list, consist, total, get, earn, accrue, incur, occur, wait, combine, sleep,
    accommodate, fit
""")
# To do one of these to a thing is just to bring it about.
EFFECTING = senses("""
    send, provide, receive, pay, complete, grant, impose, charge, place, show, present, attach, wear, state, conduct
""")
# They say what kind of number a field is, and not whose.
DIMENSIONS = senses("""
    age, weight, duration, elapsed, height, width, distance, rate, sum, level, quantity, current, actual, far, delay,
    gap, lead, day, hour, timestamp, moment, last, new, old
""")
EXTENTS = senses("full, tall, wide, high, deep")  # after a number, they go with its unit
# A description may say one of these where the text says another.
KINDRED = [
    senses(listed)
    for listed in (
        "order, purchase, transaction, payment, transfer, wire, sale, expense",
        "booking, reservation, trip, stay",
        "message, reply, email, text",
        "file, upload, attachment, record, data",
        "parcel, package, shipment",
    )
]
# Names in full, which a description may shorten.
_FULL_NAMES = phrases("""
    electronic fund transfer, remittance transfer, periodic statement, access device, certificate or card,
    card code or other device, appraisal or other written valuation, appraisal or other valuation,
    appraisals and other written valuations, high-risk AI system, AI system, general-purpose AI model, AI Office,
    natural person, authorised representative, market surveillance authority, notifying authority,
    conformity assessment body, pull request, data breach, personal data breach, support ticket, expense report,
    purchase order, term or condition, terms and conditions, loss or theft, general-purpose AI model with systemic risk
""")
# They leave no case out.
_EXHAUSTIVE = phrases("""
    oral or written, orally or in writing, written or recorded, fully or partially, original form or a copy, vice versa
""")


@cache
def _spelling(name: str) -> list[str]:
    return [word.stem for word in words_of(name) if word.tag not in ("and", "or")]


def full_name(word: Word, words: list[Word]) -> list[Word]:
    """The longest one of which it is a part, or else the word alone."""
    return max(_runs(_FULL_NAMES, word, words), key=len, default=[word])


def is_exhaustive(word: Word, words: list[Word]) -> bool:
    return any(_runs(_EXHAUSTIVE, word, words))


def are_one_name(pair: tuple[Word, Word], words: list[Word]) -> bool:
    return any(pair[1] in run for run in _runs([*_FULL_NAMES, *_EXHAUSTIVE], pair[0], words))


def _runs(names: list[str], word: Word, words: list[Word]) -> Iterator[list[Word]]:
    at, stems = words.index(word), [each.stem for each in words]
    for spelling in map(_spelling, names):
        for start in range(max(0, at + 1 - len(spelling)), at + 1):
            if stems[start : start + len(spelling)] == spelling:
                yield words[start : start + len(spelling)]
