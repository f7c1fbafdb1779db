-- What is derived from the events. A ledger that lacks any of it gets all of it anew.

lock table events in share row exclusive mode;
drop trigger if exists run_index_follows on events;
drop table if exists run_index, blob_uses;

create table run_index (
    run text collate "C" primary key,
    started text collate "C",
    protocol text,
    about text,
    outcome text
);
create table blob_uses (run text collate "C", sha256 text collate "C", primary key (run, sha256));
create index on blob_uses (sha256);

create or replace function crossjudge_field(_data text, variadic _path text[])
returns text language plpgsql immutable as $$
begin
    return replace(_data, '\u0000', '\ufffd')::json #>> _path;
exception when data_exception then
    return null;
end $$;

create or replace function crossjudge_index(_event events) returns void language plpgsql as $$
declare
    _protocol text;
begin
    insert into blob_uses
        select _event.run, name[1]
        from regexp_matches(_event.data, '"\$blob":\s*"([0-9a-f]{64})"', 'g') as name
        on conflict do nothing;
    if _event.seq = 0 then
        _protocol := coalesce(crossjudge_field(_event.data, 'protocol'), '');
        delete from run_index where run = _event.run;
        insert into run_index values (
            _event.run, _event.time, _protocol,
            case _protocol when 'walk' then crossjudge_field(_event.data, 'input', 'run') end,
            'unfinished'
        );
    elsif _event.type in ('sealed', 'pass_started') then
        update run_index set outcome = coalesce(
            case _event.type when 'sealed' then crossjudge_field(_event.data, 'outcome') end,
            'unfinished'
        ) where run = _event.run;
    end if;
end $$;

create or replace function crossjudge_follow() returns trigger language plpgsql as $$
begin
    perform crossjudge_index(new);
    return null;
end $$;

do $$
declare
    _event events;
begin
    for _event in select * from events order by run, seq loop
        perform crossjudge_index(_event);
    end loop;
end $$;

create trigger run_index_follows after insert on events
    for each row execute function crossjudge_follow();
