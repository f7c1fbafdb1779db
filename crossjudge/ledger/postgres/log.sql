-- The first version of the tables. Every write is one call of one function, so a client that
-- freezes holds no lock that another must wait for.

create table events (
    run text collate "C",
    seq bigint,
    time text not null,
    type text not null,
    step text not null,
    -- Not jsonb, which would reorder keys and cannot hold every string.
    data text not null,
    prev text not null,
    hash text not null,
    primary key (run, seq)
);
create table blobs (sha256 text collate "C" primary key, body bytea not null);
alter table blobs alter body set storage external;
create table imports (run text collate "C" primary key);
create table request_keys (
    sha256 text primary key,
    request_hash text not null,
    run text collate "C" not null
);
create index on request_keys (run);

-- Who may append to a run. `process` is an advisory lock that its connections hold while it lives.
create table writers (
    run text collate "C" primary key,
    token text not null,
    process bigint not null,
    job bigint
);

create function crossjudge_refuse() returns trigger language plpgsql as $$
begin
    if tg_op = 'DELETE' and current_setting('crossjudge.pruning', true) = 'on' then
        return null;
    end if;
    raise integrity_constraint_violation using message = 'the crossjudge ledger is append-only';
end $$;

create trigger events_append_only before update or delete or truncate on events
    execute function crossjudge_refuse();
create trigger blobs_append_only before update or delete or truncate on blobs
    execute function crossjudge_refuse();

create function crossjudge_claim(_run text, _token text, _process bigint, _job bigint)
returns boolean language plpgsql as $$
begin
    insert into writers as held values (_run, _token, _process, _job)
    on conflict (run) do update set token = _token, process = _process, job = _job
    -- The queue starts a later job for a run only when it has given up on the earlier one.
    where held.token = _token or held.job < _job or not exists (
        select from pg_locks where locktype = 'advisory' and objsubid = 1
            and (classid::bigint << 32 | objid::bigint) = held.process
    );
    return found;
end $$;

create function crossjudge_append(
    _events json, _names text[], _bodies bytea[], _token text, _imported boolean,
    _key text, _request_hash text
) returns void language plpgsql as $$
declare
    _new events;
    _last events;
    _run text := _events -> 0 ->> 'run';
begin
    perform pg_advisory_xact_lock_shared(hashtext('crossjudge'), hashtext('prune'));
    if _token is not null then
        perform from writers where run = _run and token = _token for update;
        if not found then
            raise sqlstate 'CJ001';
        end if;
    end if;
    -- A client that lost the answer to this call makes it again.
    perform from events where run = _run and seq = (_events -> -1 ->> 'seq')::bigint
        and hash = _events -> -1 ->> 'hash';
    if found then
        return;
    end if;
    if _key is not null then
        insert into request_keys values (_key, _request_hash, _run) on conflict do nothing;
        if not found then
            raise sqlstate 'CJ002';
        end if;
    end if;
    -- In order, so that two runs that bring the same blobs cannot deadlock.
    insert into blobs select * from unnest(_names, _bodies) order by 1 on conflict do nothing;
    for _new in select * from json_populate_recordset(null::events, _events) loop
        select seq, hash into _last.seq, _last.hash from events
            where run = _new.run order by seq desc limit 1;
        if (_new.seq, _new.prev) <> (coalesce(_last.seq + 1, 0), coalesce(_last.hash, repeat('0', 64))) then
            raise sqlstate 'CJ001';
        end if;
        insert into events select _new.* on conflict do nothing;
        if not found then
            raise sqlstate 'CJ001';
        end if;
    end loop;
    if _imported then
        insert into imports values (_run) on conflict do nothing;
    end if;
end $$;

create function crossjudge_remove(_runs text[]) returns bigint language plpgsql as $$
declare
    _names text[];
    _count bigint;
begin
    -- An append must not count on a blob that is about to go.
    perform pg_advisory_xact_lock(hashtext('crossjudge'), hashtext('prune'));
    perform set_config('crossjudge.pruning', 'on', true);
    delete from events where run = any(_runs);
    delete from imports where run = any(_runs);
    delete from request_keys where run = any(_runs);
    delete from run_index where run = any(_runs);
    with gone as (delete from blob_uses where run = any(_runs) returning sha256)
        select array_agg(distinct sha256) into _names from gone;
    delete from blobs where sha256 = any(_names)
        and not exists (select from blob_uses where blob_uses.sha256 = blobs.sha256);
    get diagnostics _count = row_count;
    perform set_config('crossjudge.pruning', '', true);
    return _count;
end $$;
