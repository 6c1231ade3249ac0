def model(dbt, session):
    from twyman.steps.trials import trials_step
    from twyman.warehouse.duck import models_of

    dbt.config(materialized="table")
    refs = {
        "twyman_plan": dbt.ref("twyman_plan"),
        "twyman_trial_rows": dbt.ref("twyman_trial_rows"),
    }
    return trials_step(models_of(session, refs))
