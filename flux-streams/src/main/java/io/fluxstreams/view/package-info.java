/**
 * Reading tables from outside the topology: lookups, scans and subscriptions on committed rows. Start at {@link
 * io.fluxstreams.view.TableView}.
 */
@NullMarked
package io.fluxstreams.view;

import org.jspecify.annotations.NullMarked;
