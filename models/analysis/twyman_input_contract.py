def model(dbt, session):
    from twyman.steps.contract import contract_step
    from twyman.warehouse.duck import models_of

    dbt.config(materialized="table")
    refs = {
        "twyman_plan": dbt.ref("twyman_plan"),
        "twyman_row_counts": dbt.ref("twyman_row_counts"),
    }
    return contract_step(models_of(session, refs))
