/** ksqlDB's language, compiled to the DSL. Start with {@link io.fluxstreams.sql.Sql}. */
@NullMarked
package io.fluxstreams.sql;

import org.jspecify.annotations.NullMarked;
