"""Store what it takes to decode assembly and to know what a CPU has.

Only a new ingest can fill these tables; ``source.format`` tells which sources have had one.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("source", sa.Column("format", sa.Integer, nullable=False, server_default="1"))
