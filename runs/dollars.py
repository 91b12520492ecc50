from decimal import Decimal

from django.utils.formats import number_format


def in_dollars(amount: Decimal | float) -> str:
    """Less than a cent must not read as nothing."""
    exact = Decimal(str(amount))
    places = max(2, -exact.adjusted()) if exact else 2
    return "$" + number_format(round(exact, places), places, force_grouping=True)
