"""What the tests of a counter's file have in common."""

from custom_components.windowed_counter.storage.journal import Journal

MEGABYTE = 2**20


def lengthen(journal):
    """Make a file so long that it is due for a rewrite, and leave its state alone."""
    for value in ("x" * MEGABYTE, None):
        journal.queue.append([("padding", "", value)])
        journal.append()


async def reload_with_a_long_file(home):
    await home.unload()
    journal = Journal(home.file)
    journal.load()
    lengthen(journal)
    await home.load()
