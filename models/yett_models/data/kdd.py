"""What is known of KDD'99 and NSL-KDD, whose files have no header."""

from collections.abc import Sequence

from yett_models.data.labels import LABEL_NAMES
from yett_models.data.spelling import category_key, is_text, name_key

_FEATURES = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
    num_failed_logins logged_in num_compromised root_shell su_attempted num_root
    num_file_creations num_shells num_access_files num_outbound_cmds is_host_login is_guest_login
    count srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate same_srv_rate
    diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate
    dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
    dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
"""
FEATURES = tuple(_FEATURES.split())
_FEATURE_KEYS = frozenset(map(name_key, FEATURES))

_PROTOCOLS = {"tcp", "udp", "icmp"}
_FLAGS = {"oth", "rej", "rsto", "rstos0", "rstr", "s0", "s1", "s2", "s3", "sf", "sh"}

# Papers disagree on httptunnel, snmpgetattack, snmpguess and worm. This grouping gives the
# category totals of the KDD'99 contest's scoring.
_ATTACKS = {
    "DoS": "apache2 back land mailbomb neptune pod processtable smurf teardrop udpstorm",
    "probe": "ipsweep mscan nmap portsweep saint satan",
    "R2L": "ftp_write guess_passwd imap multihop named phf sendmail snmpgetattack snmpguess spy "
    "warezclient warezmaster worm xlock xsnoop",
    "U2R": "buffer_overflow httptunnel loadmodule perl ps rootkit sqlattack xterm",
}
CATEGORIES = tuple(_ATTACKS)
_CATEGORY_OF = {name: category for category, names in _ATTACKS.items() for name in names.split()}


def attack_category(label: str) -> str | None:
    """DoS, probe, R2L or U2R for one of KDD's attack types, and None for any other label."""
    return _CATEGORY_OF.get(category_key(label))


def has_shape(sample: Sequence[Sequence[str]]) -> bool:
    """Whether sampled columns are KDD's 41, with or without a label and a difficulty."""

    def mostly(column: int, words: set[str]) -> bool:
        return 2 * sum(category_key(cell) in words for cell in sample[column]) > len(sample[0])

    return 0 <= len(sample) - len(FEATURES) <= 2 and mostly(1, _PROTOCOLS) and mostly(3, _FLAGS)


def features_among(names: Sequence[str]) -> int:
    return len(_FEATURE_KEYS.intersection(map(name_key, names)))


def holds_labels(name: str, cells: Sequence[str]) -> bool:
    """Whether the column after the features is the label. `name` is empty if it has none."""
    keys = set(map(category_key, cells))
    if not name:
        return any(map(is_text, cells)) or keys <= {"0", "1", ""}
    known = {"normal", "anomaly", *_CATEGORY_OF}
    return any(name_key(name) in names for names in LABEL_NAMES) or not keys.isdisjoint(known)


def holds_difficulty(cells: Sequence[str]) -> bool:
    """NSL-KDD counts how many of 21 learners got each row right."""
    return set(map(category_key, cells)) <= {"", *map(str, range(22))}
