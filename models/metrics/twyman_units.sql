{%- set designs = twyman.plan().designs or {} -%}
{%- set assigned = ref('twyman_assigned_users') -%}
{%- set attributes = ref('twyman_user_attributes') -%}
{%- set assignments = ref('twyman_stg_assignments') -%}
{%- set analyses = ref('twyman_analyses') -%}
{%- set users = ref('twyman_users') -%}

{% if designs -%}
    with

    phases as (
        {{ designs.phases }}
    ),

    named as (
        {% for unit in designs.units -%}
            select
                assigned.analysis_key,
                assigned.user_key,
                {{ unit.attribute or 'members.unit_id' }} as unit_id
            from {{ assigned }} as assigned
            {% if unit.attribute -%}
                inner join {{ attributes }} as attributes
                    on assigned.analysis_key = attributes.analysis_key and assigned.user_key = attributes.user_key
            {%- else -%}
                inner join {{ users }} as users on assigned.user_key = users.user_key
                inner join ({{ unit.membership }}) as members on users.user_id = members.user_id
            {%- endif %}
            where assigned.analysis_key in ({{ unit.analysis_keys }})

            union all
        {% endfor %}
        select
            analysis_key,
            user_key,
            {{ twyman.text('null') }} as unit_id
        from {{ assigned }}
        where false
    ),

    -- A user who is in no unit is one alone.
    placed as (
        select
            assigned.*,
            users.user_id,
            coalesce(named.unit_id, 'user ' || users.user_id) as unit_id
        from {{ assigned }} as assigned
        inner join {{ users }} as users on assigned.user_key = users.user_key
        left join named on assigned.analysis_key = named.analysis_key and assigned.user_key = named.user_key
        where takes_part and assigned.analysis_key in (select phases.analysis_key from phases)
    ),

    moves as (
        select
            placed.analysis_key,
            placed.user_key,
            min(_assigned_us) as moved_us
        from placed
        inner join {{ analyses }} as analyses on placed.analysis_key = analyses.analysis_key
        inner join {{ assignments }} as assignments
            on analyses.experiment_key = assignments._experiment_key and placed.user_id = assignments.user_id
        where
            is_in_two_variants and _reason is null
            and _variant_key <> variant_key and _assigned_us >= assigned_us
        group by 1, 2
    ),

    grouped as (
        select
            placed.analysis_key,
            placed.user_key,
            unit_id,
            moved_us,
            min(assigned_us) over unit as entered_us,
            min(first_assigned_us) over unit as first_assigned_us,
            min(variant_key) over unit <> max(variant_key) over unit as has_two_variants,
            row_number() over (partition by placed.analysis_key, unit_id order by assigned_us, md5(user_id)) = 1
                as is_first_in_unit
        from placed
        left join moves on placed.analysis_key = moves.analysis_key and placed.user_key = moves.user_key
        window unit as (partition by placed.analysis_key, unit_id)
    ),

    -- A phase moved users if over 1% of those before it got another variant in it.
    moving_phases as (
        select
            phases.analysis_key,
            phases.starts_us
        from phases
        inner join grouped on phases.analysis_key = grouped.analysis_key and phases.starts_us > grouped.entered_us
        where (select count(*) from moves) > 0
        group by 1, 2
        having 100 * {{ twyman.count_if('moved_us >= starts_us and moved_us < ends_us') }} > count(*)
    ),

    cut_phases as (
        select
            phases.analysis_key,
            phases.phase_key,
            phases.starts_us,
            phases.ends_us,
            min(moving_phases.starts_us) as cut_us
        from phases
        left join moving_phases
            on phases.analysis_key = moving_phases.analysis_key and phases.starts_us < moving_phases.starts_us
        group by 1, 2, 3, 4
    )

    select
        grouped.analysis_key,
        user_key,
        unit_id,
        phase_key,
        cut_us,
        first_assigned_us,
        is_first_in_unit,
        has_two_variants,
        coalesce(moved_us >= cut_us, false) as is_moved_by_ramp
    from grouped
    inner join cut_phases
        on grouped.analysis_key = cut_phases.analysis_key and entered_us >= starts_us and entered_us < ends_us
{%- else -%}
    select
        analysis_key,
        user_key
    from {{ assigned }}
    where false
{%- endif %}
