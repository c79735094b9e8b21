"""Progress messages for long loops."""

import logging
import time
from collections.abc import Iterable, Iterator

logger = logging.getLogger(__name__)

_INTERVAL_SECONDS = 15


def track_progress[T](items: Iterable[T], item_count: int, unit: str) -> Iterator[T]:
    """Yield `items`, and log the estimated remaining time every 15 seconds.

    `item_count` is the number of items, and `unit` their plural name in the message.
    """
    start_time = last_message_time = time.monotonic()
    for done_count, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - last_message_time >= _INTERVAL_SECONDS:
            minutes = (now - start_time) * (item_count - done_count) / done_count / 60
            logger.info("%d of %d %s, about %.1f min left", done_count, item_count, unit, minutes)
            last_message_time = now
    logger.debug("%d %s in %.1f s", item_count, unit, time.monotonic() - start_time)
