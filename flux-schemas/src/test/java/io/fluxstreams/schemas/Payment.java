package io.fluxstreams.schemas;

import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificRecordBase;

/** What Avro's compiler generates for a record with a decimal, without the builder. */
public final class Payment extends SpecificRecordBase {
    private static final long serialVersionUID = 1L;
    private static final Schema SCHEMA = RegistryFixture.record(
            "io.fluxstreams.schemas.Payment",
            "{'name':'amount','type':{'type':'bytes','logicalType':'decimal','precision':9,'scale':2}},"
                    + "{'name':'note','type':'string','default':'none'}");
    private static final SpecificData MODEL = new SpecificData();

    static {
        MODEL.addLogicalTypeConversion(new Conversions.DecimalConversion());
    }

    private final Object[] fields = new Object[2];

    @Override
    public Schema getSchema() {
        return SCHEMA;
    }

    @Override
    public SpecificData getSpecificData() {
        return MODEL;
    }

    @Override
    public Conversion<?> getConversion(int field) {
        return field == 0 ? new Conversions.DecimalConversion() : null;
    }

    @Override
    public Object get(int field) {
        return fields[field];
    }

    @Override
    public void put(int field, Object value) {
        fields[field] = value;
    }
}
