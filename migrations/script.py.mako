"""${message}"""

import sqlalchemy as sa
from alembic import op
${imports if imports else ""}
# Number revisions in order, and name the newest in mddb.store.connection.REVISION.
revision = ${repr(up_revision)}
down_revision = ${repr(down_revision)}


def upgrade() -> None:
    ${upgrades if upgrades else "pass"}
