twyman:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: "{{ env_var('TWYMAN_OUT', '.') }}/warehouse.duckdb"
      threads: "{{ env_var('TWYMAN_THREADS', '2') | int }}"
      config_options:
        preserve_insertion_order: false
        autoinstall_known_extensions: false
        memory_limit: "{{ env_var('TWYMAN_MEMORY_LIMIT', '80%') }}"

    postgres:
      type: postgres
      host: "{{ env_var('PGHOST') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE') }}"
      schema: "{{ env_var('TWYMAN_SCHEMA', 'twyman') }}"
      threads: "{{ env_var('TWYMAN_THREADS', '2') | int }}"

    # A Spark on this machine, with its tables under --out. A cluster needs a profile of your own.
    spark:
      type: spark
      method: session
      host: unused
      schema: "{{ env_var('TWYMAN_SCHEMA', 'twyman') }}"
      threads: "{{ env_var('TWYMAN_THREADS', '2') | int }}"
      server_side_parameters:
        spark.master: "{{ env_var('TWYMAN_SPARK_MASTER', 'local[*]') }}"
        spark.driver.memory: "{{ env_var('TWYMAN_SPARK_MEMORY', '4g') }}"
        spark.driver.host: 127.0.0.1
        spark.driver.bindAddress: 127.0.0.1
        spark.ui.enabled: "false"
        spark.ui.showConsoleProgress: "false"
        spark.log.level: "OFF"
        # Inferring constraints takes long on wide queries, and these gain nothing from it.
        spark.sql.constraintPropagation.enabled: "false"
        spark.sql.warehouse.dir: "{{ env_var('TWYMAN_OUT', '.') }}/spark/tables"
        spark.hadoop.javax.jdo.option.ConnectionURL: >-
          jdbc:derby:{{ env_var('TWYMAN_OUT', '.') }}/spark/metastore;create=true
        spark.driver.defaultJavaOptions: >-
          "-Dderby.stream.error.file={{ env_var('TWYMAN_OUT', '.') }}/derby.log"
