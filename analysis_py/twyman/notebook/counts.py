"""The small models that the checks read, over the tables that `Marts` keeps."""

TALLIES = """
create table tallies as
select
    'assignments' as source_name,
    coalesce(_reason, if(_unreadable is null, 'used', 'used_in_part')) as outcome,
    _unreadable as unreadable_columns,
    cast(null as text) as event_name,
    0 as day_number,
    if(_problem_detail is null, null, {user_id}) as damaged_id,
    count(*) as row_count,
    min(_problem_detail) as place
from staged
group by all
"""
FILTERED = """
insert into tallies by name
select
    source_name,
    if(is_undecided, 'where_is_null', 'excluded_by_where') as outcome,
    coalesce(user_id, anonymous_id) as damaged_id,
    count(*) as row_count
from ({filtered})
group by all
"""
UNITS = """
select *, count(distinct variant_key) over (partition by unit_id) > 1 as has_two_variants from users
"""
ALONE = "select *, true as is_first, false as has_two_variants from users"
COUNTS = {
    "twyman_row_counts": """
        select source_name, outcome, sum(row_count)::bigint as row_count,
            min(place) filter (outcome in ('unreadable_value', 'missing_time', 'used_in_part'))
                as example
        from tallies
        group by all
    """,
    "twyman_damaged_days": """
        select * exclude (damaged_id, row_count, place),
            sum(row_count)::bigint as row_count, min(place) as place
        from tallies
        where outcome not in ('after_as_of', 'excluded_by_where')
            and exists (from tallies where damaged_id is not null or outcome = 'where_is_null')
        group by all
    """,
    "twyman_damaged_users": """
        select 1 as analysis_key, variant_key, source_name, outcome, unreadable_columns, event_name,
            0 as first_day_number, count(*) as users
        from tallies inner join users on damaged_id = {user_id}
        where outcome not in ('after_as_of', 'excluded_by_where')
        group by all
    """,
    **dict.fromkeys(
        ["twyman_enrolment_counts", "twyman_enrolled_users"],
        """
        select 1 as analysis_key, variant_key, 0 as day_number, count(*) as users,
            0 as phase_key, 0 as users_assigned_earlier,
            count(*) filter (is_first) as units,
            count(*) filter (is_first and has_two_variants) as units_in_two_variants,
            count(*) filter (is_in_two_variants) as users_in_two_variants,
            count(*) filter (has_repeats) as users_with_repeats
        from ({units})
        group by all
        """,
    ),
    **dict.fromkeys(  # there are no events
        ["twyman_event_volumes", "twyman_event_names", "twyman_id_overlaps"], "from tallies limit 0"
    ),
}
