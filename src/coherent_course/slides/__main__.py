"""Write the decks to _build/slides: python -m coherent_course.slides NOTEBOOK..."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from coherent_course.authoring.execution import KERNELS
from coherent_course.slides.deck import CHAPTER, write_deck_of

if __name__ == "__main__":
    chapters = [path for path in map(Path, sys.argv[1:]) if path.match(CHAPTER)]
    if not chapters:
        sys.exit("Give the notebooks of numbered chapters, such as chapters/04_election.ipynb.")
    write = partial(write_deck_of, folder=Path("_build/slides"), store=Path("_build/executed"))
    with ThreadPoolExecutor(KERNELS) as pool:
        for deck in pool.map(write, chapters):
            print(f"Built {deck}")
