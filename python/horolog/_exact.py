"""Exact numbers that have a part in ε."""

from __future__ import annotations

from fractions import Fraction
from functools import total_ordering
from numbers import Rational, Real
from typing import Any, TypeAlias


@total_ordering
class WithEpsilon:
    """A rational number plus a multiple of ε, which is positive and less than any positive rational.

    `CT > 5` is first met at `5 + horolog.eps`. Such a number compares exactly, and `float` drops its ε. It can be added
    to exact numbers, and multiplied or divided by rational ones. A result without ε is a `Fraction`.
    """

    __slots__ = ("_parts",)

    def __init__(self, rational: Fraction | int, epsilon: Fraction | int) -> None:
        self._parts = (Fraction(rational), Fraction(epsilon))

    @property
    def rational(self) -> Fraction:
        """The part without ε."""
        return self._parts[0]

    @property
    def epsilon(self) -> Fraction:
        """How many ε are added to it."""
        return self._parts[1]

    def __reduce__(self) -> tuple[type[WithEpsilon], tuple[Fraction, Fraction]]:
        return WithEpsilon, self._parts

    def __repr__(self) -> str:
        multiple = abs(self.epsilon)
        return f"{self.rational}{'-' if self.epsilon < 0 else '+'}{'' if multiple == 1 else multiple}eps"

    def __float__(self) -> float:
        return float(self.rational)

    def __hash__(self) -> int:
        return hash(self._parts if self.epsilon else self.rational)

    def __eq__(self, other: object) -> bool:
        return self._parts == _parts_of(other) if isinstance(other, WithEpsilon | Real) else NotImplemented

    def __lt__(self, other: Exact | float) -> bool:
        return self._parts < _parts_of(other) if isinstance(other, WithEpsilon | Real) else NotImplemented

    def __add__(self, other: Exact | int) -> Exact:
        if not isinstance(other, WithEpsilon | Rational):
            return NotImplemented
        rational, epsilon = _parts_of(other)
        return _exact(self.rational + rational, self.epsilon + epsilon)

    def __mul__(self, factor: Fraction | int) -> Exact:
        return _exact(self.rational * factor, self.epsilon * factor) if isinstance(factor, Rational) else NotImplemented

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, divisor: Fraction | int) -> Exact:
        return self * (1 / Fraction(divisor)) if isinstance(divisor, Rational) else NotImplemented

    def __neg__(self) -> Exact:
        return self * -1

    def __sub__(self, other: Exact | int) -> Exact:
        return self + -other

    def __rsub__(self, other: Fraction | int) -> Exact:
        return -self + other


Exact: TypeAlias = Fraction | WithEpsilon
Value: TypeAlias = Exact | bool | int | float | str | None

eps = WithEpsilon(0, 1)


def _parts_of(number: Any) -> tuple[Any, Any]:
    return (number.rational, number.epsilon) if isinstance(number, WithEpsilon) else (number, 0)


def _exact(rational: Fraction, epsilon: Fraction) -> Exact:
    return WithEpsilon(rational, epsilon) if epsilon else rational
