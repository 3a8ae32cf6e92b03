"""Classes of words, by their senses."""

from collections.abc import Iterator
from functools import cache

from jevctl.cover.reading.grammar import phrases
from jevctl.cover.reading.words import Word, senses, words_of

# Whoever a policy is written for, as against a rank or class of them, such as interns.
ACTORS = senses("""
    employee, staff, worker, member, guest, visitor, driver, passenger, traveller, traveler, patient, tenant, buyer,
    seller, merchant, vendor, supplier, shopper, borrower, lender, landlord, employer, insurer, issuer, carrier,
    cardholder, holder, owner, candidate, participant, player, author, developer, engineer, sender, recipient, caller,
    subscriber, team, support, anyone, anybody, everyone, someone, controller, trader, servicer, importer, distributor,
    regulator
""")
SUBCLASSES = senses("""
    intern, trainee, apprentice, contractor, child, children, teenager, junior, senior, tourist, foreigner, veteran,
    newcomer, student, beginner, retiree
""")
RANKS = senses("manager, supervisor, director, executive, officer, admin, administrator, moderator")
# What records are made of.
MATTERS = senses("""
    account, application, transaction, transfer, payment, order, booking, reservation, request, notice, disclosure,
    statement, copy, record, contract, agreement, ticket, message, job, task, system, service, action, information,
    measure, certificate, change
""")
MESSAGES = senses("request, notice, application, statement")  # about something else
# They say that a thing is there, or how much of it, and name no act.
STATIVE = senses("""
    have, weigh, last, cost, measure, contain, include, hold, carry, use, take, cover, run, stay, remain, go, fall,
    reach, span, seat, list, consist, total, get, earn, accrue, incur, occur, wait, expire, travel, combine, sleep,
    accommodate, fit
""")
# Before a limit they only say where a quantity is.
MOVING = senses("fall, rise, drop, dip, climb, lie, sit, run, hit, go, last, slow, stand, land")
# To do one of these to a thing is just to bring it about.
SUPPLYING = senses("send, provide, receive, pay, complete, grant, impose, charge, place, present, attach, wear")
EFFECTING = SUPPLYING | senses("""
    show, conduct, enable, follow, run, log, record, mark, class, find, enter, list, deem, print, meet
""")
# A description may add these to a thing that the text names.
BEING_THERE = senses(
    "exist, applied, came, write, bring, flag, label, scan, connect, work, beforehand, earlier, previous, now"
)
# They say what kind of number a field is, and not whose.
DIMENSIONS = senses("""
    age, weight, duration, elapsed, height, width, distance, rate, sum, level, quantity, current, actual, far, delay,
    gap, lead, day, hour, timestamp, moment, last, new, old
""")
MEASURED = senses("temperature, speed, depth, altitude, pressure, area, volume, square, fraction, celsius, fahrenheit")
# "Two approvals" means two or more, and "6 digits" just so many.
ENDORSEMENTS = senses("approval, signature, review, reviewer, approver, witness, reference, quote, vote, notice")
# They turn a duty round, so one that no field knows is never passed over.
HINDERING = senses("""
    refuse, prevent, block, prohibit, forbid, stop, disallow, bar, ban, omit, ignore, hide, skip, state, say
""")
# To do one of these about a thing is not to do the thing.
STRIVING = senses("try, endeavour, endeavor, aim, strive, encourage, recommend, propose, plan, promise")
ATTITUDES = STRIVING | senses("""
    require, demand, insist, ask, allow, let, enable, discourage, urge, invite, suggest,
    persuade, force, compel, oblige, instruct, expect, want, wish, intend, threaten, agree, offer,
    guarantee, advertise, solicit, application, permission, right, option, able, ready, eligible, entitled, support,
    quote
""")
DOING = senses("issue, make, create, process, send, give, perform, run, use, call, apply")  # a tool's act
SPEAKING = senses("mention, discuss, announce, claim, imply, raise, describe, advise, hint, talk, speak, forget")
# After one of these, "if" may mean "whether".
ASKING = senses("""
    check, ask, see, verify, confirm, determine, know, decide, find, test, assess, establish, enquire, inquire,
    indicate, specify, state, say, note, record, disclose
""")
# After one of these a number says how far a quantity moved.
SHIFTS = senses("""
    increase, decrease, raise, rise, drop, fall, grow, shrink, reduce, reduction, lower, cut, change, extend, shorten,
    vary, deviate, differ, difference, excess, overrun
""")
# To do one of these to "refunds over 500 dollars" is to let such a refund be.
ENABLING = senses("""
    keep, approve, accept, allow, authorize, send, place, offer, book, execute, pay, maintain, ship, upload, download,
    sell, buy, post, publish, export, lend, serve
""")
DERIVED = senses("""
    remaining, left, average, previous, earlier, already, other, estimated, expected, planned, missing, hundreds,
    thousands, millions
""")
RANKINGS = senses("rank, position, priority, severity, tier")  # the highest may be 1
CODES = senses("code, status, port, version")  # numbers that name a thing, and count none
LEVIES = senses("fee, tax, surcharge, penalty, commission, discount, deposit, tip, interest")
# Where only one of text and description has such a word, they may say opposite things.
REVERSING = senses("""
    refuse, deny, fail, miss, lack, absent, omit, withhold, block, prohibit, forbid, waive, exempt, exclude, suspend,
    revoke, skip, away, breach, violate, limit, restrict, remove, stop, prevent, oppose, object, free, cease
""")
WAIVING = senses("apply, exception, rule, exceed, override")  # a statement that has one may undo another
DEMANDING = senses("require, demand, comply")  # "may require it within 14 days" sets a least period, if any
OWNING = senses("whose, owner, author, submit, submitter, requester, create, creator, wrote, belong")
DWINDLING = senses("remain, left, fall, fallen, drop, down")
BEGINNINGS, ENDS = senses("begin, first"), senses("end, last, expire")
AT_HAND = senses("use, carry, supply, provide, install, present, wear, attach, fit, display, available")
CREDENTIALS = senses("""
    certified, qualified, licensed, independent, senior, trained, authorized, adult, registered, accredited, competent
""")
HAPPENING = senses("occur, timestamp, moment")
CONSENTING = senses("approve, authorize, waive, permission, consent, exception, exempt, override")
KEEPING = senses("keep, cover, wait")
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
# What a field must measure, for a comparative to run the way that its numbers do.
SCALES = dict.fromkeys(("older", "younger"), senses("age"))
SCALES |= dict.fromkeys(("faster", "slower"), senses("speed, velocity"))
SCALES["better"] = senses("score, grade, gpa, stars, coverage, uptime, points")
# Names in full, which a description may shorten.
_NAMES = phrases("""
    pull request, data breach, personal data breach, support ticket, access token, expense claim, expense report,
    purchase order
""")
_TERMS_OF_ART = phrases("""
    electronic fund transfer, remittance transfer, periodic statement, access device, certificate or card, gift
    certificate, AI system, AI model, AI Office, natural person, authorised representative, adverse action, European
    Parliament, oral or written, card issuer, service provider
""")


def is_generic(word: Word, words: list[Word]) -> bool:
    """It says who acts or what a record is, or is part of a name in full."""
    return word.tag == "party" or word.sense in ACTORS | MATTERS or any(_runs([*_NAMES, *_TERMS_OF_ART], word, words))


def is_term_of_art(word: Word, words: list[Word]) -> bool:
    return any(_runs(_TERMS_OF_ART, word, words))


@cache
def _spelling(name: str) -> list[str]:
    return [word.sense for word in words_of(name)]


def _runs(names: list[str], word: Word, words: list[Word]) -> Iterator[list[Word]]:
    at = words.index(word)
    for spelling in (each for each in map(_spelling, names) if word.sense in each):
        for start in range(max(0, at + 1 - len(spelling)), at + 1):
            if [each.sense for each in words[start : start + len(spelling)]] == spelling:
                yield words[start : start + len(spelling)]
