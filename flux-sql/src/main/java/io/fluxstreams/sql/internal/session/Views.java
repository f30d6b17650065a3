package io.fluxstreams.sql.internal.session;

import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.plan.QueryPlanner;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Statement;
import java.util.Map;
import java.util.Set;

/** CREATE VIEW and DROP VIEW. A query takes a copy of each view that it reads, so a later change does not reach it. */
final class Views {
    private final Session session;

    Views(Session session) {
        this.session = session;
    }

    void create(Statement.CreateView create) {
        Name name = create.view().name();
        Source source = session.catalog.sources().get(name.text());
        if (source != null) {
            throw name.at().error("The " + source + " exists. Choose another name.");
        }
        if (session.catalog.views().containsKey(name.text())) {
            if (create.ifNotExists()) {
                return;
            } else if (!create.replace()) {
                throw name.at().error("The view " + name + " exists. Use CREATE OR REPLACE, or IF NOT EXISTS.");
            }
            requireUnused(name);
        }
        Catalog others = session.catalog.withView(name.text(), null);
        session.catalog =
                others.withView(name.text(), QueryPlanner.view(create.view(), others, session.context("", Map.of())));
    }

    void drop(Statement.DropView drop) {
        Set<String> names = session.catalog.views().keySet();
        if (!drop.ifExists() && !names.contains(drop.name().text())) {
            throw drop.name().unknown("There is no view " + drop.name() + ".", names);
        }
        if (names.contains(drop.name().text())) {
            requireUnused(drop.name());
            session.catalog = session.catalog.withView(drop.name().text(), null);
        }
    }

    /** Refuses to go on while a view reads the stream, table or view of this name. */
    void requireUnused(Name name) {
        session.catalog.views().forEach((other, view) -> {
            if (view.reads().contains(name.text())) {
                throw name.at().error(name + " is read by the view " + Name.quoted(other) + ". DROP that first.");
            }
        });
    }
}
