/**
 * Plans to operators, through the public DSL alone, and the reading of the tables that those store. A key is a {@code
 * Row} or a {@code Windowed<Row>}, and a null row is a record without a value or a deletion.
 */
@NullMarked
package io.fluxstreams.sql.internal.topology;

import org.jspecify.annotations.NullMarked;
