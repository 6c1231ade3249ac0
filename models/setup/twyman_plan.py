def model(dbt, session):
    from twyman.steps.planning import plan_step
    from twyman.warehouse.sessions import warehouse_of

    dbt.config(materialized="table")
    return plan_step(dbt.ref("twyman_request").to_arrow_table(), warehouse_of(session))
