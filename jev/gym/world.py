"""The shop's records, drawn from a seed."""

from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

CUSTOMERS = 12
ITEMS = ("monitor", "mouse", "keyboard", "webcam", "headset", "printer", "router", "tablet", "speaker", "charger")
TIERS = ("basic", "silver", "gold")
_FIRST_NAMES = "Ada Bram Chloe Dev Elif Femi Gus Hana Ivo Jun Kira Luis Mei Noor Omar Pia Ravi Sara Tom Uma"
_LAST_NAMES = "Adler Banks Cruz Diaz Evans Fox Gupta Hill Ito Jones Khan Lund Moss Novak Okafor Park Quinn Rossi"


@dataclass
class Order:
    order_id: str
    user_id: str
    item: str
    status: str
    amount: float
    date: str


@dataclass
class Customer:
    user_id: str
    name: str
    email: str
    tier: str
    orders: list[Order]  # oldest first

    def having(self, status: str) -> list[Order]:
        return [order for order in self.orders if order.status == status]


@dataclass
class World:
    customers: list[Customer]
    stock: dict[str, int]


def draw_world(dice: Random) -> World:
    order_ids = iter(dice.sample(range(1000, 10000), 4 * CUSTOMERS))
    customers = []
    for number, first in zip(
        dice.sample(range(1000, 10000), CUSTOMERS), dice.sample(_FIRST_NAMES.split(), CUSTOMERS), strict=True
    ):
        last, items = dice.choice(_LAST_NAMES.split()), dice.sample(ITEMS, dice.randint(2, 4))
        orders = [
            Order(
                f"ORD-{next(order_ids)}",
                f"U{number}",
                item,
                dice.choice(("pending", "shipped", "delivered")),
                dice.randint(1000, 90000) / 100,
                str(date(2025, 1, 1) + timedelta(day)),
            )
            for item, day in zip(items, sorted(dice.sample(range(365), len(items))), strict=True)
        ]
        email = f"{first}.{last}@example.com".lower()
        customers.append(Customer(f"U{number}", f"{first} {last}", email, dice.choice(TIERS), orders))
    return World(customers, {item: dice.randint(0, 500) for item in ITEMS})


def arrange(dice: Random, customer: Customer, status: str, count: int) -> list[Order]:
    """Make exactly `count` of the customer's orders have the status."""
    chosen = dice.sample(customer.orders, count)
    for order in customer.orders:
        others = [each for each in ("pending", "shipped", "delivered") if each != status]
        order.status = status if order in chosen else dice.choice(others)
    return customer.having(status)
