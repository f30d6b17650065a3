package io.fluxstreams.samples.orders;

/** A row of the table of customers. */
record Customer(String name, String region) {}
