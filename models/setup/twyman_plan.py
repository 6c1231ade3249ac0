def model(dbt, session):
    from twyman.steps.planning import plan_step
    from twyman.warehouse.duck import models_of

    dbt.config(materialized="table")
    return plan_step(models_of(session, {"twyman_request": dbt.ref("twyman_request")}))
