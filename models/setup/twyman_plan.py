def model(dbt, session):
    from twyman.steps.planning import plan_step
    from twyman.warehouse.duck import models_of

    dbt.config(materialized="table")
    refs = {
        "twyman_request": dbt.ref("twyman_request"),
        "twyman_last_records": dbt.ref("twyman_last_records"),
    }
    return plan_step(models_of(session, refs))
