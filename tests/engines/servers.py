"""A Postgres and a Spark of the tests' own, on loopback, with their clocks in New York."""

import io
import os
import shutil
import socket
import subprocess
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.csv
import pytest

ZONE = "America/New_York"
POSTGRES_TYPES = {
    pa.string(): "text",
    pa.float64(): "double precision",
    pa.int64(): "bigint",
    pa.bool_(): "boolean",
    pa.decimal128(9, 2): "numeric(9, 2)",
    pa.timestamp("us"): "timestamp",
    pa.timestamp("us", "UTC"): "timestamptz",
}


def require(is_there, what):
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


class Postgres:
    def __init__(self, port):
        self.env = {"PGHOST": "127.0.0.1", "PGPORT": str(port)}
        self.env |= {"PGUSER": "postgres", "PGDATABASE": "postgres"}

    @contextmanager
    def cursor(self):
        import psycopg2

        address = {"host": self.env["PGHOST"], "port": self.env["PGPORT"]}
        with closing(psycopg2.connect(user="postgres", dbname="postgres", **address)) as connection:
            connection.autocommit = True
            yield connection.cursor()

    def query(self, sql):
        with self.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def load(self, tables):
        with self.cursor() as cursor:
            for name, table in tables.items():
                columns = ", ".join(f'"{f.name}" {POSTGRES_TYPES[f.type]}' for f in table.schema)
                cursor.execute(f"create table if not exists {name} ({columns}); truncate {name}")
                pyarrow.csv.write_csv(table, text := io.BytesIO())
                text.seek(0)
                cursor.copy_expert(f"copy {name} from stdin (format csv, header)", text)
                cursor.execute(f"analyze {name}")


@contextmanager
def postgres_server():
    require(find_spec("dbt.adapters.postgres"), "dbt-postgres")
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    require(initdb := next(filter(None, found), None), "PostgreSQL")
    owner = "postgres" if os.geteuid() == 0 else None  # initdb refuses root

    def run(program, *arguments):
        binary = Path(initdb).with_name(program)
        subprocess.run([binary, *arguments], user=owner, cwd="/", check=True, capture_output=True)

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as data:
        if owner:
            shutil.chown(data, owner)
        run("initdb", "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        settings = (
            f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off -c timezone={ZONE}"
        )
        run("pg_ctl", "start", "-D", data, "-l", f"{data}/log", "-o", settings)
        try:
            yield Postgres(port)
        finally:
            run("pg_ctl", "stop", "-D", data, "-m", "immediate")


def spark_environment(folder):
    """Each `twyman run` starts and stops its own Spark. These settings suit tiny data."""
    require(find_spec("dbt.adapters.spark") and find_spec("pyspark"), "dbt-spark with pyspark")
    require(shutil.which("java"), "Java")
    (folder / "spark-defaults.conf").write_text(
        f"spark.sql.session.timeZone {ZONE}\n"
        "spark.sql.shuffle.partitions 1\n"
        "spark.sql.adaptive.enabled false\n"
        "spark.sql.codegen.wholeStage false\n"
        "spark.sql.subexpressionElimination.enabled false\n"
        "spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m "
        "-XX:+UseSerialGC -Xms3g -Xmn2g\n"
    )
    return {
        "SPARK_CONF_DIR": str(folder),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "TWYMAN_SPARK_MASTER": "local[2]",
    }
