"""A hard cap on spending."""

import asyncio
from decimal import Decimal


class Budget:
    """Each call reserves the most that it could cost, so calls in parallel cannot overspend."""

    def __init__(self, limit: Decimal | None, spent: Decimal) -> None:
        self.limit = limit
        self.spent = spent
        self._held = Decimal()
        self._settled = asyncio.Condition()

    async def reserve(self, amount: Decimal) -> bool:
        """Waits while calls in flight may yet leave room."""
        async with self._settled:
            while self.limit is not None and self.spent + self._held + amount > self.limit:
                if self.spent + amount > self.limit:
                    return False
                await self._settled.wait()
            self._held += amount
            return True

    async def settle(self, reserved: Decimal, charged: Decimal) -> None:
        async with self._settled:
            self._held -= reserved
            self.spent += charged
            self._settled.notify_all()
