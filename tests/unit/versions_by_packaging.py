"""Prints generated versions and specifiers, each with what Python's `packaging` says of it, for versions_test.cpp."""

import random

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

chance = random.Random(440)
pick = chance.choice


def sometimes(share: float, text: str) -> str:
    return text if chance.random() < share else ""


def number() -> str:
    # Few values, so that versions often differ in one part alone.
    return pick(["00", "10", "02", "20241112", "9" * 25]) if chance.random() < 0.06 else pick("0011")


def suffix(*words: str) -> str:
    return pick(["", "", ".", "-", "_"]) + pick(words) + sometimes(0.2, pick(".-_")) + sometimes(0.8, number())


def release() -> str:
    return sometimes(0.05, number() + "!") + ".".join(number() for _ in range(pick([1, 2, 2, 2, 3, 3, 6])))


def public() -> str:
    return (
        sometimes(0.05, "v")
        + release()
        + sometimes(0.35, suffix("a", "a", "alpha", "b", "beta", "c", "rc", "RC", "pre", "preview"))
        + sometimes(0.3, pick([suffix("post", "rev", "r"), "-" + number()]))
        + sometimes(0.3, suffix("dev", "Dev"))
    )


def version() -> str:
    parts = chance.choices(["cpu", "cu121", "CU121", "32f93b1", "1", "01", "10"], k=pick([1, 1, 2]))
    return public() + sometimes(0.3, "+" + pick(".-_").join(parts))


def damaged(text: str) -> str:
    at = chance.randrange(len(text) + 1)
    return text[:at] + pick(["", *".-_+!*1arx "]) + text[at + pick([0, 1]) :]


def specifier(near: str) -> str:
    relation = pick(["==", "!=", "<", "<=", ">", ">=", "~=", "==="])
    if relation in ("==", "!=") and chance.random() < 0.4:
        return f"{relation}{release()}.*"
    parsed = Version(near)
    return relation + pick([version(), public(), near, str(parsed), parsed.public, parsed.base_version])


def main() -> None:
    for _ in range(1500):
        text = pick([version(), damaged(version())])
        try:
            print("parse", text, Version(text), int(Version(text).is_prerelease), sep="\t")
        except InvalidVersion:
            print("parse", text, "", 0, sep="\t")
    for _ in range(1500):
        one, other = version(), version()
        print("order", one, other, (Version(one) > Version(other)) - (Version(one) < Version(other)), sep="\t")
    for _ in range(3000):
        one = version()
        text = ",".join(specifier(one) for _ in range(pick([1, 1, 1, 2])))
        try:
            wanted = SpecifierSet(text)
        except InvalidSpecifier:
            continue
        print("installed", text, one, int(wanted.contains(Version(one), prereleases=True)), sep="\t")
        if "+" not in text + one:
            print("listed", text, one, int(wanted.contains(Version(one), bool(wanted.prereleases))), sep="\t")


if __name__ == "__main__":
    main()
