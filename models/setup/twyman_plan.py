def model(dbt, session):
    from twyman.steps.planning import plan_step
    from twyman.warehouse.duck import DuckWarehouse

    dbt.config(materialized="table")
    return plan_step(dbt.ref("twyman_request").to_arrow_table(), DuckWarehouse(session))
