"""How many reads are predicted exactly, in each log under a folder. docs/traffic.md gives the method."""

import argparse
from pathlib import Path

import prefixlab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--least", type=int, default=0, help="count every request of this size")
    arguments = parser.parse_args()
    exact = []
    for path in sorted(file for file in arguments.folder.rglob("*") if file.is_file()):
        rows = prefixlab.audit(path).to_json(requests=True)["requests"]
        if arguments.least or any(row["recorded"]["read"] or row["recorded"]["write"] for row in rows):
            exact += [
                row["predicted_read"] == row["recorded"]["read"]
                for row in rows[1:]
                if sum(row["recorded"].values()) - row["recorded"]["output"] >= arguments.least
            ]
    print(f"{sum(exact)} of {len(exact)} later requests")


if __name__ == "__main__":
    main()
